<script setup lang="ts">
import { FolderOpen, Plus } from 'lucide-vue-next'
import { ref } from 'vue'
import { useRouter } from 'vue-router'

import { api, call } from '@/api/client'
import { can, EVERY_PROJECT } from '@/session/session'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import EmptyState from '@/ui/EmptyState.vue'
import LinkCard from '@/ui/LinkCard.vue'
import NameDialog from '@/ui/NameDialog.vue'
import { links } from '@/workspace/links'
import { overview, refreshOverview, projectLabel } from '@/workspace/overview'

import { t } from './messages'

const router = useRouter()
const creating = ref(false)

function contents(name: string): string {
  const count = (all: { project: string }[]): number => all.filter(({ project }) => project === name).length
  return t.contents(count(overview.value.recipes), count(overview.value.datasets))
}

async function create(project: string): Promise<void> {
  await call(api.PUT('/conf/{project}', { params: { path: { project } } }))
  await refreshOverview()
  await router.push(links.project(project))
}
</script>

<template>
  <AppPage :title="t.projects" :subtitle="t.subtitle">
    <template v-if="can('editor', EVERY_PROJECT)" #actions>
      <AppButton variant="primary" :icon="Plus" @click="creating = true">{{ t.newProject }}</AppButton>
    </template>
    <div v-if="overview.projects.length" class="cards">
      <LinkCard
        v-for="{ name } in overview.projects"
        :key="name"
        :to="links.project(name)"
        :icon="FolderOpen"
        :title="projectLabel(name)"
        :text="contents(name)"
      />
    </div>
    <EmptyState v-else class="card" :icon="FolderOpen" :title="t.none" :text="t.noneText" />
    <NameDialog v-if="creating" :title="t.newProject" of-project :save="create" @close="creating = false" />
  </AppPage>
</template>
