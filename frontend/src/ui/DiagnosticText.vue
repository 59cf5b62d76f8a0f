<script setup lang="ts">
import type { Diagnostic } from '@/api/client'
import { common } from '@/i18n/common'
import { inLanguage } from '@/i18n/server'

import RichText from './RichText.vue'

defineProps<{ diagnostic: Diagnostic }>()
</script>

<template>
  <span class="diagnostic">
    <RichText :text="inLanguage(diagnostic.message)" />
    <RichText v-if="diagnostic.hint" class="muted" :text="inLanguage(diagnostic.hint)" />
    <span v-if="diagnostic.place" class="muted small">
      {{ diagnostic.place.file }}, {{ common.line(diagnostic.place.line) }}
    </span>
  </span>
</template>

<style scoped>
.diagnostic {
  display: grid;
}
</style>
