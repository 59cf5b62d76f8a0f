<script setup lang="ts">
import { X } from 'lucide-vue-next'

import { formatBytes } from '@/i18n'
import AppButton from '@/ui/AppButton.vue'
import { useLeavingWarning } from '@/ui/leaving'
import ProgressBar from '@/ui/ProgressBar.vue'

import { t } from './messages'
import { transfers } from './uploads'

useLeavingWarning(() => transfers.size > 0)
</script>

<template>
  <div v-for="transfer in transfers" :key="transfer.name" class="card stack tight">
    <div class="row">
      <strong class="grow truncate">{{ transfer.name }}</strong>
      <span class="number muted small">{{ formatBytes(transfer.sent) }} / {{ formatBytes(transfer.bytes) }}</span>
      <AppButton variant="ghost" small :icon="X" :label="t.cancelUpload(transfer.name)" @click="transfer.cancel" />
    </div>
    <ProgressBar :label="t.uploading(transfer.name)" :value="transfer.sent / (transfer.bytes || 1)" />
  </div>
</template>

<style scoped>
.card {
  box-shadow: var(--shadow-raised);
}
</style>
