<script setup lang="ts">
import { Pencil, Trash2 } from 'lucide-vue-next'
import { ref } from 'vue'

import { api, call } from '@/api/client'
import { formatBytes, formatDate } from '@/i18n'
import { common } from '@/i18n/common'
import ActionMenu from '@/ui/ActionMenu.vue'
import AppPage from '@/ui/AppPage.vue'
import AppTable from '@/ui/AppTable.vue'
import { toast } from '@/ui/toasts'
import { confirmDelete } from '@/workspace/changes'
import { whatBreaks } from '@/workspace/dependents'
import { links } from '@/workspace/links'
import { type Dataset, overview } from '@/workspace/overview'

import DropZone from './DropZone.vue'
import { t } from './messages'
import RenameDialog from './RenameDialog.vue'

const renaming = ref<string>()

function readers(file: string): Dataset[] {
  return overview.value.datasets.filter(({ connector, table }) => connector === 'upload' && table === file)
}

function remove(file: string): Promise<boolean> {
  const consequence = `${t.deleteText} ${whatBreaks(readers(file))}`
  return confirmDelete(file, consequence, () => call(api.DELETE('/upload/{file}', { params: { path: { file } } })))
}
</script>

<template>
  <AppPage :title="t.files" :subtitle="t.subtitle">
    <DropZone @uploaded="toast(t.uploaded($event.length))" />
    <AppTable v-if="overview.uploads.length" :columns="[common.name, t.usedBy, t.modified, { number: t.size }]" actions>
      <tr v-for="{ name, bytes, modified } in overview.uploads" :key="name">
        <th scope="row">
          <RouterLink :to="links.upload(name)">{{ name }}</RouterLink>
        </th>
        <td>
          <div class="row wrap">
            <RouterLink v-for="dataset in readers(name)" :key="dataset.name" :to="links.dataset(dataset.name)">
              {{ dataset.name }}
            </RouterLink>
          </div>
        </td>
        <td class="muted">{{ formatDate(modified) }}</td>
        <td class="number muted">{{ formatBytes(bytes) }}</td>
        <td class="number">
          <ActionMenu
            :label="common.actionsOn(name)"
            :items="[
              { label: common.rename, icon: Pencil, run: () => (renaming = name) },
              { label: common.delete, icon: Trash2, run: () => remove(name) },
            ]"
          />
        </td>
      </tr>
    </AppTable>
    <RenameDialog v-if="renaming" :file="renaming" @close="renaming = undefined" />
  </AppPage>
</template>
