<script setup lang="ts">
import { Activity } from 'lucide-vue-next'
import { computed, ref } from 'vue'

import AppPage from '@/ui/AppPage.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'
import { overview } from '@/workspace/overview'

import { t } from './messages'
import { useRuns } from './runs'
import RunTable from './RunTable.vue'

const recipe = ref('')
const runs = useRuns(() => ({ recipe: recipe.value || undefined }))
const recipes = computed(() => overview.value.recipes.filter(({ last_run }) => last_run))
</script>

<template>
  <AppPage :title="t.runs" :subtitle="t.subtitle">
    <template v-if="recipes.length > 1" #actions>
      <select v-model="recipe" :aria-label="t.recipe">
        <option value="">{{ t.allRecipes }}</option>
        <option v-for="{ name } in recipes" :key="name">{{ name }}</option>
      </select>
    </template>
    <AsyncContent v-slot="{ data }" :resource="runs">
      <RunTable v-if="data.length" :runs="data" />
      <EmptyState v-else class="card" :icon="Activity" :title="t.none" :text="t.noneText" />
    </AsyncContent>
  </AppPage>
</template>
