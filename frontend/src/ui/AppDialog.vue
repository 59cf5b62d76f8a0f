<script setup lang="ts">
// A modal dialog, open for as long as it is rendered. Its content is a form: Enter submits.
import { X } from 'lucide-vue-next'
import { onBeforeUnmount, onMounted, useId, useTemplateRef } from 'vue'

import { common } from '@/i18n/common'

import AppButton from './AppButton.vue'

defineProps<{ title: string; wide?: boolean }>()
const emit = defineEmits<{ close: []; submit: [] }>()

const dialog = useTemplateRef('dialog')
const titleId = useId()

onMounted(() => {
  dialog.value?.showModal()
  // The browser takes the first radio button of a group, which then looks chosen.
  document.activeElement?.closest('[role=radiogroup]')?.querySelector<HTMLElement>(':checked')?.focus()
})
// Closing before removal gives the focus back to what opened the dialog.
onBeforeUnmount(() => dialog.value?.close())
</script>

<template>
  <dialog ref="dialog" :class="{ wide }" :aria-labelledby="titleId" @cancel.self.prevent="emit('close')">
    <form class="stack" @submit.prevent="emit('submit')">
      <h2 :id="titleId">{{ title }}</h2>
      <slot />
      <div v-if="$slots.actions" class="row wrap end actions"><slot name="actions" /></div>
      <AppButton class="close" variant="ghost" small :icon="X" :label="common.close" @click="emit('close')" />
    </form>
  </dialog>
</template>

<style scoped>
dialog {
  width: 480px;
  padding: var(--space-5);
  border: 1px solid var(--border);
  border-radius: var(--radius-large);
  background: var(--surface);
  color: inherit;
  box-shadow: var(--shadow-raised);
  overflow-wrap: anywhere;
  scroll-padding-bottom: 96px;
}

dialog::backdrop {
  background: rgb(10 12 20 / 45%);
}

.wide {
  width: 920px;
}

h2 {
  padding-right: var(--space-6);
}

/* In view however long the content is. */
.actions {
  position: sticky;
  bottom: calc(-1 * var(--space-5));
  z-index: 3;
  margin-block: calc(-1 * var(--space-3));
  padding-block: var(--space-3);
  background: var(--surface);
}

.close {
  position: absolute;
  top: 22px;
  right: var(--space-4);
}

@media (width < 700px) {
  dialog {
    padding-inline: var(--space-3);
  }
}
</style>
