<script setup lang="ts">
import { ref } from 'vue'

import SegmentedControl from '@/ui/SegmentedControl.vue'

import ColumnProfiles from './ColumnProfiles.vue'
import { t } from './messages'
import RowBrowser from './RowBrowser.vue'
import type { Source } from './rows'

defineProps<{ source: Source; label: string }>()
const profiles = ref(false)
</script>

<template>
  <SegmentedControl
    v-model="profiles"
    :label="t.view"
    :options="[
      { value: false, label: t.rows },
      { value: true, label: t.profile },
    ]"
  />
  <ColumnProfiles v-if="profiles" :source />
  <RowBrowser v-else :source :label />
</template>
