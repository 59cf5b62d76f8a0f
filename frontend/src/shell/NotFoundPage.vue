<script setup lang="ts">
import { SearchX } from 'lucide-vue-next'

import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import EmptyState from '@/ui/EmptyState.vue'

import { t } from './messages'
</script>

<template>
  <AppPage :title="t.notFound">
    <EmptyState class="card" :icon="SearchX" :title="t.nothingHere" :text="t.notFoundText">
      <AppButton to="/">{{ t.home }}</AppButton>
    </EmptyState>
  </AppPage>
</template>
