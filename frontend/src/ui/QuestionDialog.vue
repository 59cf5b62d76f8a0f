<script setup lang="ts">
import { common } from '@/i18n/common'

import AppButton from './AppButton.vue'
import AppDialog from './AppDialog.vue'
import { questions } from './questions'
</script>

<template>
  <AppDialog
    v-for="{ question, answer } in questions.slice(0, 1)"
    :key="question.title"
    :title="question.title"
    @close="answer(false)"
    @submit="answer(true)"
  >
    <p v-if="question.text" class="muted">{{ question.text }}</p>
    <template #actions>
      <AppButton @click="answer(false)">{{ common.cancel }}</AppButton>
      <AppButton submit :variant="question.danger ? 'danger' : 'primary'">{{ question.action }}</AppButton>
    </template>
  </AppDialog>
</template>
