<script setup lang="ts">
import { ListChecks } from 'lucide-vue-next'

import { t as shell } from '@/shell/messages'
import AppPage from '@/ui/AppPage.vue'
import EmptyState from '@/ui/EmptyState.vue'
import { reviewable } from '@/workspace/overview'

import { t } from './messages'
import ReviewableList from './ReviewableList.vue'
</script>

<template>
  <AppPage :title="shell.review" :subtitle="t.reviewSubtitle">
    <ReviewableList v-if="reviewable.length" />
    <EmptyState v-else class="card" :icon="ListChecks" :title="t.nothingToReview" :text="t.nothingToReviewText" />
  </AppPage>
</template>
