<script setup lang="ts">
// A dialog that closes once `save` has succeeded, and otherwise stays, with what was typed and what went wrong.
import { common } from '@/i18n/common'

import AppButton from './AppButton.vue'
import AppDialog from './AppDialog.vue'
import ErrorState from './ErrorState.vue'
import { useAction } from './toasts'

const props = defineProps<{ title: string; action?: string; save: () => Promise<unknown> }>()
const emit = defineEmits<{ close: [] }>()

const { run, busy, error } = useAction(async () => {
  await props.save()
  emit('close')
})
</script>

<template>
  <AppDialog :title @close="emit('close')" @submit="run">
    <slot />
    <ErrorState v-if="error" :error />
    <template #actions>
      <AppButton @click="emit('close')">{{ common.cancel }}</AppButton>
      <AppButton submit variant="primary" :busy>{{ action ?? common.save }}</AppButton>
    </template>
  </AppDialog>
</template>
