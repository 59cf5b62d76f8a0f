<script setup lang="ts">
// A reviewer's own vote on a listed pair. Pressing the chosen answer again withdraws it.
import { Check, CircleHelp, X } from 'lucide-vue-next'

import AppButton from '@/ui/AppButton.vue'

import { useDesk } from './desk'
import { t } from './messages'
import { type Answer, TONES } from './types'

const ICONS = { same: Check, different: X, unsure: CircleHelp }

defineProps<{ chosen?: string }>()
defineEmits<{ choose: [answer: Answer] }>()
const { answers } = useDesk()
</script>

<template>
  <div class="row answers" role="group" :aria-label="t.decision">
    <AppButton
      v-for="answer in answers"
      :key="answer"
      small
      :icon="ICONS[answer]"
      :label="t.verdicts[answer]"
      :data-tone="TONES[answer]"
      :aria-pressed="answer === chosen"
      @click="$emit('choose', answer)"
    />
  </div>
</template>

<style scoped>
.answers {
  gap: var(--space-1);
}

.answers .button[aria-pressed='true']:not(:disabled) {
  border-color: var(--tone);
  background: var(--tone);
  color: var(--surface);
}
</style>
