<script setup lang="ts">
import { locale } from '@/i18n'
import SegmentedControl from '@/ui/SegmentedControl.vue'

import { t } from './messages'
</script>

<template>
  <SegmentedControl
    v-model="locale"
    :label="t.language"
    :options="[
      { value: 'en', label: 'English' },
      { value: 'fr', label: 'Français' },
    ]"
  />
</template>
