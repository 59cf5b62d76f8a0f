<script setup lang="ts">
import { SearchX, Undo2, UserMinus } from 'lucide-vue-next'
import { ref, watch } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import { t as guide } from '@/guide/messages'
import { common } from '@/i18n/common'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'
import AppTable from '@/ui/AppTable.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'
import { toast, toastError } from '@/ui/toasts'

import { useDesk } from './desk'
import { differences, type Run } from './differences'
import MarkedText from './MarkedText.vue'
import { t } from './messages'
import PageTurner from './PageTurner.vue'

type Cluster = Schemas['ReviewCluster']
type Member = Schemas['ClusterMember']

const { params, selection, canDecide, statistics, refreshStatistics } = useDesk()

const offset = ref(0)
watch(selection, () => (offset.value = 0), { flush: 'sync' })

const page = useResource((signal) => {
  const body = { selection: selection.value, offset: offset.value }
  return call(api.POST('/datasets/{dataset}/review/clusters', { params, body, signal }))
})

/** Among several files, the field that says which one a member came from. */
const SOURCE = 'match_source'
const titleOf = (field: string): string => (field === SOURCE ? guide.titles.match_source : field)

/** A value, with what sets it apart from that of the first member who stays. */
function marked(cluster: Cluster, value: string, field: number): Run[] {
  const first = cluster.members.find(({ removed }) => !removed)
  return differences(first?.values[field] || value, value)[1]
}

function unlisted({ size, members }: Cluster): number {
  return members.reduce((left, { removed, rows }) => left - (removed ? 0 : rows), size)
}

async function toggle(cluster: Cluster, member: Member): Promise<void> {
  const body = { cluster: cluster.id, member: member.values, undo: member.removed }
  try {
    await call(api.POST('/datasets/{dataset}/review/removals', { params, body }))
    if (!member.removed) toast(statistics.value.applied_threshold == null ? t.removedText : t.removed)
    page.reload()
    refreshStatistics()
  } catch (error) {
    toastError(error)
  }
}
</script>

<template>
  <AsyncContent v-slot="{ data }" :resource="page">
    <section v-for="cluster in data.clusters" :key="cluster.id" class="stack tight" :aria-label="t.cluster(cluster.id)">
      <div class="row">
        <h2 class="truncate">{{ t.cluster(cluster.id) }}</h2>
        <AppBadge>{{ t.members(cluster.size) }}</AppBadge>
      </div>
      <AppTable
        :columns="data.fields.map(titleOf)"
        actions
        class="members small"
        :style="{ '--fields': data.fields.length }"
      >
        <tr v-for="(member, at) in cluster.members" :key="at" :class="{ removed: member.removed }">
          <td v-for="(value, field) in member.values" :key="field" class="value">
            <template v-if="data.fields[field] === SOURCE">{{ value }}</template>
            <MarkedText v-else :runs="marked(cluster, value, field)" />
          </td>
          <td>
            <div class="row wrap end">
              <AppBadge v-if="member.rows > 1">{{ common.rows(member.rows) }}</AppBadge>
              <AppBadge v-if="member.removed" tone="bad">{{ t.removed }}</AppBadge>
              <AppButton
                v-if="canDecide && (member.removed || cluster.size > member.rows)"
                variant="ghost"
                small
                :icon="member.removed ? Undo2 : UserMinus"
                @click="toggle(cluster, member)"
              >
                {{ member.removed ? t.putBack : t.remove }}
              </AppButton>
            </div>
          </td>
        </tr>
      </AppTable>
      <p v-if="unlisted(cluster) > 0" class="muted small">{{ t.andMore(unlisted(cluster)) }}</p>
    </section>
    <PageTurner v-if="data.total" v-model="offset" :size="data.page_size" :total="data.total" />
    <EmptyState v-else :icon="SearchX" :title="t.noClusters" />
  </AsyncContent>
</template>

<style scoped>
.removed .value {
  color: var(--muted);
  text-decoration: line-through;
}

.members {
  --actions: 210px;
}

/* The same widths in every cluster. */
.members :deep(table) {
  table-layout: fixed;
  min-width: calc(var(--fields) * 120px + var(--actions));
  overflow-wrap: anywhere;
}

.members :deep(th:last-child) {
  width: var(--actions);
}

/* In reach while the fields scroll. */
.members td:last-child {
  position: sticky;
  right: 0;
  background: var(--surface);
}

@media (width < 700px) {
  .members {
    --actions: 116px;
  }

  .members td:last-child {
    padding-inline: var(--space-1);
  }
}
</style>
