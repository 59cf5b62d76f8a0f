<script setup lang="ts">
import { computed } from 'vue'

import { can, EVERY_PROJECT, ROLES } from '@/session/session'
import AppPage from '@/ui/AppPage.vue'
import AppSection from '@/ui/AppSection.vue'
import { overview } from '@/workspace/overview'

import AccountList from './AccountList.vue'
import MemberList from './MemberList.vue'
import { t } from './messages'

const administered = computed(() => overview.value.projects.filter(({ name }) => can('admin', name)))
</script>

<template>
  <AppPage :title="t.team" :subtitle="t.subtitle">
    <AccountList v-if="can('admin', EVERY_PROJECT)" />
    <template v-else><MemberList v-for="{ name } in administered" :key="name" :project="name" /></template>
    <AppSection :title="t.rolesTitle">
      <dl class="card cards">
        <div v-for="role in ROLES" :key="role">
          <dt>
            <strong>{{ t.roles[role] }}</strong>
          </dt>
          <dd class="muted">{{ t.allows[role] }}</dd>
        </div>
      </dl>
    </AppSection>
  </AppPage>
</template>

<style scoped>
dl.cards {
  --card-width: 220px;
}
</style>
