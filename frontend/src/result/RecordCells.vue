<script setup lang="ts">
import { computed } from 'vue'

const props = defineProps<{ record: Record<string, unknown> }>()

/** The guide compares cleaned copies of some columns, which say nothing more. */
const cells = computed(() =>
  Object.entries(props.record).filter(
    ([name, value]) =>
      (value ?? '') !== '' && !(name.endsWith('_clean') && name.replace(/_clean$/, '') in props.record),
  ),
)
</script>

<template>
  <dl class="row wrap small">
    <div v-for="[name, value] in cells" :key="name">
      <dt class="muted">{{ name }}</dt>
      <dd>{{ value }}</dd>
    </div>
  </dl>
</template>

<style scoped>
dl.row {
  align-items: start;
  gap: var(--space-2) var(--space-5);
  overflow-wrap: anywhere;
}
</style>
