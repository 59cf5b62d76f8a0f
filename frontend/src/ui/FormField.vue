<script setup lang="ts">
defineProps<{ label: string; hint?: string }>()
</script>

<template>
  <label class="field">
    <span class="label small">{{ label }}</span>
    <slot />
    <span v-if="hint" class="muted small">{{ hint }}</span>
  </label>
</template>

<style scoped>
.field {
  display: flex;
  flex-direction: column;
  gap: var(--space-1);
  min-width: 0;
}

.label {
  font-weight: 540;
}
</style>
