<script setup lang="ts">
import { Check } from 'lucide-vue-next'

import { t } from './messages'

defineProps<{ current: number }>()
</script>

<template>
  <ol class="row wrap" :aria-label="t.progress">
    <li
      v-for="(label, index) in [...t.stages, t.result]"
      :key="index"
      :class="['row', { done: index < current }]"
      :aria-current="index === current ? 'step' : undefined"
    >
      <span class="mark" aria-hidden="true">
        <Check v-if="index < current" :size="14" />
        <template v-else>{{ index + 1 }}</template>
      </span>
      {{ label }}
    </li>
  </ol>
</template>

<style scoped>
li {
  color: var(--muted);
  font-weight: 540;
}

li + li::before {
  content: '';
  width: 28px;
  border-top: 1px solid var(--border-strong);
}

.mark {
  display: grid;
  place-items: center;
  width: 24px;
  height: 24px;
  border-radius: 50%;
  background: var(--border);
  color: var(--text);
  font-size: 0.75rem;
}

.done .mark {
  background: var(--good-soft);
  color: var(--good);
}

[aria-current] {
  color: var(--text);
}

[aria-current] .mark {
  background: var(--accent);
  color: var(--on-accent);
}
</style>
