<script setup lang="ts" generic="Value extends string | number | boolean">
// One choice among a few. Radio buttons underneath, so arrow keys and screen readers work as usual.
import { useId } from 'vue'

defineProps<{ label: string; options: { value: Value; label: string }[] }>()
const model = defineModel<Value>({ required: true })
const name = useId()
</script>

<template>
  <div class="segments" role="radiogroup" :aria-label="label">
    <label v-for="option in options" :key="String(option.value)">
      <input v-model="model" type="radio" :name :value="option.value" />
      {{ option.label }}
    </label>
  </div>
</template>

<style scoped>
.segments {
  display: flex;
  flex: none;
  flex-wrap: wrap;
  width: fit-content;
  max-width: 100%;
  padding: 2px;
  border: 1px solid var(--border);
  border-radius: 9px;
  background: var(--sunken);
}

label {
  position: relative;
  padding: var(--space-1) var(--space-3);
  border-radius: 6px;
  color: var(--muted);
  font-size: var(--text-small);
  font-weight: 540;
}

label:has(:checked) {
  background: var(--surface);
  color: var(--text);
  box-shadow: 0 0 0 1px var(--border-strong);
}

label:has(:focus-visible) {
  outline: 2px solid var(--accent);
}

label input {
  position: absolute;
  inset: 0;
  width: 100%;
  height: 100%;
  opacity: 0;
  cursor: pointer;
}
</style>
