<script setup lang="ts">
import AppButton from '@/ui/AppButton.vue'
import AppDialog from '@/ui/AppDialog.vue'

import { t } from './messages'
import TwoTexts from './TwoTexts.vue'

defineProps<{ theirs: string; yours: string }>()
defineEmits<{ close: []; takeTheirs: []; overwrite: [] }>()
</script>

<template>
  <AppDialog :title="t.conflict" wide @close="$emit('close')">
    <p class="muted">{{ t.conflictText }}</p>
    <TwoTexts :left="{ title: t.theirs, text: theirs }" :right="{ title: t.yours, text: yours }" />
    <template #actions>
      <AppButton @click="$emit('close')">{{ t.keepEditing }}</AppButton>
      <AppButton @click="$emit('takeTheirs')">{{ t.takeTheirs }}</AppButton>
      <AppButton variant="danger" @click="$emit('overwrite')">{{ t.overwrite }}</AppButton>
    </template>
  </AppDialog>
</template>
