<script setup lang="ts">
import { Eraser, FileCode, Pencil, Trash2 } from 'lucide-vue-next'
import { computed, ref } from 'vue'
import { useRoute, useRouter } from 'vue-router'

import { api, call } from '@/api/client'
import { common } from '@/i18n/common'
import { can } from '@/session/session'
import ActionMenu from '@/ui/ActionMenu.vue'
import NameDialog from '@/ui/NameDialog.vue'
import { confirmDelete } from '@/workspace/changes'
import { whatBreaks } from '@/workspace/dependents'
import { links } from '@/workspace/links'
import { type Dataset, ownName, refreshOverview } from '@/workspace/overview'

import { t } from './messages'

const props = defineProps<{ dataset: Dataset }>()
const route = useRoute()
const router = useRouter()
const renaming = ref(false)
const params = computed(() => ({ path: { dataset: props.dataset.lasting_name } }))

async function rename(name: string): Promise<void> {
  const { project } = props.dataset
  await call(api.PUT('/datasets/{dataset}/name', { params: params.value, body: { name } }))
  await refreshOverview()
  if (route.name === 'dataset') await router.replace(links.dataset(`${project}/${name}`))
}

function clear(): Promise<boolean> {
  const request = (): Promise<unknown> => call(api.DELETE('/datasets/{dataset}', { params: params.value }))
  return confirmDelete(props.dataset.table, `${t.clearText} ${whatBreaks([props.dataset])}`, request)
}

async function undeclare(): Promise<void> {
  const request = (): Promise<unknown> => call(api.DELETE('/datasets/{dataset}/declaration', { params: params.value }))
  const deleted = await confirmDelete(props.dataset.name, `${t.undeclareText} ${whatBreaks([props.dataset])}`, request)
  if (deleted && route.name === 'dataset') await router.replace('/datasets')
}

const items = computed(() => [
  { label: t.definition, icon: FileCode, run: () => router.push(links.editor(props.dataset)) },
  { label: common.rename, icon: Pencil, run: () => (renaming.value = true) },
  ...(props.dataset.written === false ? [] : [{ label: t.clear, icon: Eraser, run: clear }]),
  { label: t.undeclare, icon: Trash2, run: undeclare },
])
</script>

<template>
  <ActionMenu v-if="can('editor', dataset.project)" :label="common.actionsOn(dataset.name)" :items />
  <NameDialog
    v-if="renaming"
    :title="common.renameThis(dataset.name)"
    :current="ownName(dataset)"
    :save="rename"
    @close="renaming = false"
  />
</template>
