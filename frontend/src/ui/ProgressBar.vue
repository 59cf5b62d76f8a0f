<script setup lang="ts">
/** Without a `value`, between 0 and 1, it only shows that something is happening. */
defineProps<{ label: string; value?: number | null }>()
</script>

<template>
  <div
    class="track"
    role="progressbar"
    :aria-label="label"
    :aria-valuenow="value == null ? undefined : Math.round(value * 100)"
  >
    <div :class="['bar', { unknown: value == null }]" :style="{ width: `${(value ?? 0.3) * 100}%` }" />
  </div>
</template>

<style scoped>
.track {
  min-width: 80px;
  height: 6px;
  overflow: hidden;
  border-radius: 3px;
  background: var(--border);
}

.bar {
  height: 100%;
  border-radius: inherit;
  background: var(--accent);
  transition: width 0.25s;
}

.unknown {
  animation: slide 1.3s ease-in-out infinite;
}

@keyframes slide {
  from {
    translate: -100%;
  }
  to {
    translate: 340%;
  }
}
</style>
