<script setup lang="ts">
defineProps<{ title: string; text?: string }>()
</script>

<template>
  <section class="stack tight">
    <div class="row wrap head">
      <div class="grow">
        <h2>{{ title }}</h2>
        <p v-if="text" class="muted">{{ text }}</p>
      </div>
      <slot name="actions" />
    </div>
    <slot />
  </section>
</template>

<style scoped>
.head {
  min-height: 28px;
}
</style>
