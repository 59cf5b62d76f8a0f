<script setup lang="ts">
import { Blend, FileCode, Pencil, Plus, Trash2, Workflow } from 'lucide-vue-next'
import { computed, shallowRef } from 'vue'
import { useRouter } from 'vue-router'

import { api, call } from '@/api/client'
import DatasetTable from '@/datasets/DatasetTable.vue'
import { common } from '@/i18n/common'
import { can, EVERY_PROJECT } from '@/session/session'
import { t as shell } from '@/shell/messages'
import NotFoundPage from '@/shell/NotFoundPage.vue'
import ActionMenu, { type MenuItem } from '@/ui/ActionMenu.vue'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import AppSection from '@/ui/AppSection.vue'
import EmptyState from '@/ui/EmptyState.vue'
import NameDialog, { type Naming } from '@/ui/NameDialog.vue'
import { confirmDelete, createFile } from '@/workspace/changes'
import { whatBreaks } from '@/workspace/dependents'
import { links } from '@/workspace/links'
import { findProject, MAIN_PROJECT, overview, refreshOverview, projectLabel } from '@/workspace/overview'

import FlowGraph from './FlowGraph.vue'
import { t } from './messages'
import RecipeTable from './RecipeTable.vue'

const { project } = defineProps<{ project: string }>()
const router = useRouter()
const naming = shallowRef<Naming>()

const files = computed(() => findProject(project)?.files)
const recipes = computed(() => overview.value.recipes.filter((recipe) => recipe.project === project))
const runnable = computed(() => recipes.value.filter((recipe) => recipe.runnable))
const datasets = computed(() => overview.value.datasets.filter((dataset) => dataset.project === project))

function renaming(current: string, save: Naming['save'], ofProject = false): MenuItem {
  const run = (): Naming => (naming.value = { title: common.renameThis(current), current, save, ofProject })
  return { label: common.rename, icon: Pencil, run }
}

function projectActions(): MenuItem[] {
  const params = { path: { project } }
  async function rename(name: string): Promise<void> {
    await call(api.POST('/conf/{project}', { params, body: { name } }))
    await refreshOverview()
    await router.replace(links.project(name))
  }
  async function remove(): Promise<void> {
    const deleted = await confirmDelete(project, t.deleteProjectText, () =>
      call(api.DELETE('/conf/{project}', { params })),
    )
    if (deleted) await router.replace('/projects')
  }
  const deleting = { label: common.delete, icon: Trash2, run: remove }
  return can('admin', EVERY_PROJECT) ? [renaming(project, rename, true), deleting] : [deleting]
}

function fileActions(file: string): MenuItem[] {
  const params = { path: { project, file } }
  async function rename(name: string): Promise<void> {
    await call(api.PUT('/conf/{project}/{file}', { params, body: { name: `${name}.yml` } }))
    await refreshOverview()
  }
  function remove(): Promise<boolean> {
    const consequence = `${t.deleteFileText} ${whatBreaks(datasets.value.filter((dataset) => dataset.file === file))}`
    return confirmDelete(file, consequence, () => call(api.DELETE('/conf/{project}/{file}', { params })))
  }
  return [renaming(file.replace(/\.ya?ml$/, ''), rename), { label: common.delete, icon: Trash2, run: remove }]
}

function newFile(): void {
  naming.value = {
    title: t.newFile,
    save: async (name) => router.push(links.editor(await createFile(project, name, ''))),
  }
}
</script>

<template>
  <AppPage v-if="files" :title="projectLabel(project)" :back="{ to: '/projects', label: t.projects }">
    <template v-if="can('editor', project)" #actions>
      <AppButton :icon="Plus" @click="newFile">{{ t.newFile }}</AppButton>
      <ActionMenu
        v-if="project !== MAIN_PROJECT && can('admin', project)"
        :label="common.actionsOn(project)"
        :items="projectActions()"
      />
    </template>
    <EmptyState v-if="!files.length" class="card" :icon="Workflow" :title="t.empty" :text="t.emptyText">
      <AppButton
        v-if="can('editor', project)"
        variant="primary"
        :icon="Blend"
        :to="{ path: '/match', query: { project } }"
      >
        {{ shell.match }}
      </AppButton>
    </EmptyState>
    <AppSection v-if="runnable.length" :title="t.flow" :text="t.flowText"><FlowGraph :recipes="runnable" /></AppSection>
    <AppSection v-if="recipes.length" :title="t.recipes"><RecipeTable :recipes /></AppSection>
    <AppSection v-if="datasets.length" :title="shell.datasets"><DatasetTable :datasets /></AppSection>
    <AppSection v-if="files.length && can('editor', project)" :title="t.files">
      <ul class="cards">
        <li v-for="file in files" :key="file" class="card row">
          <FileCode class="muted" :size="18" aria-hidden="true" />
          <RouterLink class="grow truncate" :to="links.editor({ project, file })">{{ file }}</RouterLink>
          <ActionMenu :label="common.actionsOn(file)" :items="fileActions(file)" />
        </li>
      </ul>
    </AppSection>
    <NameDialog v-if="naming" v-bind="naming" @close="naming = undefined" />
  </AppPage>
  <NotFoundPage v-else />
</template>
