<script setup lang="ts">
// Why a file cannot be read, with the usual remedy a click away.
import { computed } from 'vue'

import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import ErrorState from '@/ui/ErrorState.vue'
import { describe } from '@/ui/toasts'

import { t } from './messages'
import type { FileSource } from './source'

const props = defineProps<{ error: unknown; retry?: () => void }>()
const source = defineModel<FileSource>({ required: true })

const isEncoding = computed(() => describe(props.error).includes('`encoding`') && !source.value.encoding)
</script>

<template>
  <AppNotice v-if="isEncoding" tone="warning">
    <p>{{ t.notUnicode }}</p>
    <AppButton small class="remedy" @click="source = { ...source, encoding: 'windows-1252' }">
      {{ t.readAsWestern }}
    </AppButton>
  </AppNotice>
  <ErrorState v-else :error :retry />
</template>

<style scoped>
.remedy {
  margin-top: var(--space-2);
}
</style>
