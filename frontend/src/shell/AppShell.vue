<script setup lang="ts">
import QuestionDialog from '@/ui/QuestionDialog.vue'
import ToastStack from '@/ui/ToastStack.vue'
</script>

<template>
  <main><RouterView /></main>
  <ToastStack />
  <QuestionDialog />
</template>

<style scoped>
main {
  height: 100dvh;
  margin-left: 208px;
}
</style>
