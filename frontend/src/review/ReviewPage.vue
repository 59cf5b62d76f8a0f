<script setup lang="ts">
import AppPage from '@/ui/AppPage.vue'

defineProps<{ dataset: string }>()
</script>

<template>
  <AppPage :title="dataset" fill />
</template>
