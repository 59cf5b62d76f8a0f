<script setup lang="ts">
import { X } from 'lucide-vue-next'

import { common } from '@/i18n/common'

import AppButton from './AppButton.vue'
import AppNotice from './AppNotice.vue'
import RichText from './RichText.vue'
import { dismiss, toasts } from './toasts'
</script>

<template>
  <div class="stack tight" aria-live="polite">
    <AppNotice v-for="shown in toasts" :key="shown.text" class="toast" :tone="shown.tone">
      <RichText :text="shown.text" />
      <template #actions>
        <AppButton variant="ghost" small :icon="X" :label="common.close" @click="dismiss(shown)" />
      </template>
    </AppNotice>
  </div>
</template>

<style scoped>
.toast {
  box-shadow: var(--shadow-raised);
}
</style>
