<script setup lang="ts">
import type { Schemas } from '@/api/client'
import { formatBytes } from '@/i18n'
import AppSection from '@/ui/AppSection.vue'
import AppTable from '@/ui/AppTable.vue'
import { links } from '@/workspace/links'

import { t } from './messages'

defineProps<{ provenance: Schemas['Provenance'] }>()
</script>

<template>
  <AppSection :title="t.provenance">
    <p class="muted">
      {{
        [t.triggers[provenance.trigger], provenance.user, `matchbook ${provenance.version}`].filter(Boolean).join(' · ')
      }}
      <template v-if="provenance.called_by">
        ·
        <RouterLink :to="links.run(provenance.called_by)">{{ t.calledBy }}</RouterLink>
      </template>
    </p>
    <AppTable v-if="provenance.files.length" :columns="[t.file, t.role, { number: t.size }, t.hash]" tabindex="0">
      <tr v-for="({ role, location, bytes, hash }, index) in provenance.files" :key="index">
        <th scope="row">{{ location }}</th>
        <td class="muted">{{ t.roles[role] }}</td>
        <td class="number">{{ bytes == null ? '' : formatBytes(bytes) }}</td>
        <td>
          <code>{{ hash }}</code>
        </td>
      </tr>
    </AppTable>
    <details v-if="provenance.declarations.length" class="card">
      <summary>{{ t.recipeThen }}</summary>
      <pre v-for="({ file, text }, index) in provenance.declarations" :key="index">{{ `# ${file}\n${text}` }}</pre>
    </details>
  </AppSection>
</template>

<style scoped>
pre {
  margin-top: var(--space-2);
}

.number {
  white-space: nowrap;
}
</style>
