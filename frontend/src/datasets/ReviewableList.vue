<script setup lang="ts">
import { ListChecks } from 'lucide-vue-next'

import { formatDate } from '@/i18n'
import LinkCard from '@/ui/LinkCard.vue'
import { links } from '@/workspace/links'
import { type Dataset, reviewable, writerOf, projectLabel } from '@/workspace/overview'

function caption({ name, project }: Dataset): string {
  const written = writerOf(name)?.last_run?.finished
  return written ? `${projectLabel(project)} · ${formatDate(written)}` : projectLabel(project)
}
</script>

<template>
  <div class="cards">
    <LinkCard
      v-for="dataset in reviewable"
      :key="dataset.name"
      :to="links.review(dataset.name)"
      :icon="ListChecks"
      :title="dataset.name"
      :text="caption(dataset)"
    />
  </div>
</template>
