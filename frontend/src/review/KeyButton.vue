<script setup lang="ts">
// A button for a command, which shows the key that does the same.
import { Check, CircleHelp, Layers, SkipForward, Undo2, X } from 'lucide-vue-next'

import AppButton from '@/ui/AppButton.vue'

import { type Command, KEYS } from './keys'
import { TONES } from './types'

const ICONS = { same: Check, different: X, unsure: CircleHelp, undo: Undo2, skip: SkipForward, similar: Layers }

const props = defineProps<{ command: Command }>()
const tone = Object.entries(TONES).find(([answer]) => answer === props.command)?.[1]
</script>

<template>
  <AppButton
    :class="{ answer: tone }"
    :variant="tone ? undefined : 'ghost'"
    :small="!tone"
    :icon="ICONS[command]"
    :data-tone="tone"
    :aria-keyshortcuts="KEYS[command]"
  >
    <slot />
    <kbd aria-hidden="true">{{ KEYS[command].toUpperCase() }}</kbd>
  </AppButton>
</template>

<style scoped>
.button.answer,
.button.answer:hover:not(:disabled) {
  flex: 1;
  height: 44px;
  border-color: color-mix(in srgb, var(--tone) 30%, transparent);
  background: var(--tone-soft);
  color: var(--tone);
  font-size: 0.9375rem;
  font-weight: 600;
}

.button.answer:hover:not(:disabled) {
  border-color: var(--tone);
}

kbd {
  margin-left: 2px;
  border-color: color-mix(in srgb, currentColor 35%, transparent);
  font-size: 0.6875rem;
  line-height: 1.5;
}
</style>
