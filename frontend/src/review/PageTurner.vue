<script setup lang="ts">
import { ChevronLeft, ChevronRight } from 'lucide-vue-next'

import AppButton from '@/ui/AppButton.vue'

import { t } from './messages'

defineProps<{ size: number; total: number }>()
const offset = defineModel<number>({ required: true })
</script>

<template>
  <div class="row end">
    <span class="muted small" role="status">
      {{ t.range(Math.min(offset + 1, total), Math.min(offset + size, total), total) }}
    </span>
    <AppButton
      small
      :icon="ChevronLeft"
      :label="t.previous"
      :disabled="!offset"
      @click="offset = Math.max(offset - size, 0)"
    />
    <AppButton small :icon="ChevronRight" :label="t.next" :disabled="offset + size >= total" @click="offset += size" />
  </div>
</template>
