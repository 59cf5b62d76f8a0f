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

/** The server's hint names the option that would help. */
const remedy = computed(() => {
  const message = describe(props.error)
  if (message.includes('`encoding`') && !source.value.encoding) {
    return { cause: t.notUnicode, action: t.readAsWestern, options: { encoding: 'windows-1252' } }
  }
  const repeated = { cause: t.repeatedNames, action: t.numberThem, options: { rename_duplicates: true } }
  return message.includes('`rename_duplicates') ? repeated : undefined
})
</script>

<template>
  <AppNotice v-if="remedy" tone="warning">
    <p>{{ remedy.cause }}</p>
    <AppButton small class="remedy" @click="source = { ...source, ...remedy.options }">
      {{ remedy.action }}
    </AppButton>
  </AppNotice>
  <ErrorState v-else :error :retry />
</template>

<style scoped>
.remedy {
  margin-top: var(--space-2);
}
</style>
