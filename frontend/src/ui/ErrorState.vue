<script setup lang="ts">
import { computed } from 'vue'

import { ApiError } from '@/api/client'
import { common } from '@/i18n/common'

import AppButton from './AppButton.vue'
import AppNotice from './AppNotice.vue'
import DiagnosticText from './DiagnosticText.vue'
import RichText from './RichText.vue'
import { describe } from './toasts'

const props = defineProps<{ error: unknown; retry?: () => void }>()
const diagnostics = computed(() => (props.error instanceof ApiError ? props.error.diagnostics : []))
</script>

<template>
  <AppNotice tone="bad">
    <div class="stack tight">
      <DiagnosticText v-for="(diagnostic, index) in diagnostics" :key="index" :diagnostic />
      <RichText v-if="!diagnostics.length" :text="describe(error)" />
    </div>
    <template #actions>
      <slot />
      <AppButton v-if="retry" small @click="retry()">{{ common.retry }}</AppButton>
    </template>
  </AppNotice>
</template>
