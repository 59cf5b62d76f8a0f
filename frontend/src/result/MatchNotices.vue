<script setup lang="ts">
// Why the result on the page may not be the one that a run would give now.
import { computed } from 'vue'

import type { Schemas } from '@/api/client'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import { findDataset } from '@/workspace/overview'

import { t } from './messages'

const { state } = defineProps<{ state: Schemas['MatchState']; canRun: boolean; hasOutput: boolean }>()
defineEmits<{ run: []; replace: [] }>()

const changed = computed(() => state.sources.filter(({ has_changed }) => has_changed))
const files = computed(() => changed.value.map(({ dataset }) => findDataset(dataset)?.table || dataset).join(', '))
</script>

<template>
  <AppNotice v-if="changed.length" tone="warning">
    {{ t.fileChanged(files) }}
    <template v-if="canRun" #actions>
      <AppButton small @click="changed.some(({ file }) => file) ? $emit('replace') : $emit('run')">
        {{ t.update }}
      </AppButton>
    </template>
  </AppNotice>
  <AppNotice v-else-if="state.result?.is_outdated" tone="warning">{{ t.recipeChanged }}</AppNotice>
  <AppNotice v-else-if="state.result && !state.result.is_live && !state.result.is_as_run" tone="warning">
    {{ t.needsRun }}
  </AppNotice>
  <AppNotice v-else-if="!state.result && hasOutput">{{ state.is_too_large ? t.tooLarge : t.notKept }}</AppNotice>
</template>
