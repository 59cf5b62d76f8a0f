<script setup lang="ts">
// The server's messages and docs put names between backticks.
defineProps<{ text: string }>()
</script>

<template>
  <span>
    <template v-for="(part, index) in text.split('`')" :key="index">
      <code v-if="index % 2" v-text="part" />
      <span v-else v-text="part" />
    </template>
  </span>
</template>

<style scoped>
code {
  padding: 1px 4px;
  border-radius: 4px;
  background: color-mix(in srgb, var(--text) 7%, transparent);
}
</style>
