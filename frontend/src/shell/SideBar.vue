<script setup lang="ts">
import {
  Activity,
  Blend,
  BookOpen,
  Braces,
  Files,
  House,
  ListChecks,
  Settings,
  ShieldCheck,
  Table2,
  UserSearch,
  Users,
  Workflow,
} from 'lucide-vue-next'
import { computed, ref } from 'vue'
import { useRoute } from 'vue-router'

import { account, can, EVERY_PROJECT } from '@/session/session'
import { manualPage } from '@/workspace/links'

import { t } from './messages'
import SettingsDialog from './SettingsDialog.vue'

const route = useRoute()
const inSettings = ref(false)
const section = computed(() => (route.name === 'match' ? '/' : `/${route.path.split('/')[1]}`))

const groups = computed(() =>
  [
    [
      { to: '/', label: t.home, icon: House },
      { to: '/match', label: t.match, icon: Blend, hidden: !can('editor') },
      { to: '/review', label: t.review, icon: ListChecks },
      { to: '/lookup', label: t.lookup, icon: UserSearch },
    ],
    [
      { to: '/files', label: t.files, icon: Files, hidden: !can('editor') },
      { to: '/datasets', label: t.datasets, icon: Table2 },
      { to: '/projects', label: t.projects, icon: Workflow },
      { to: '/runs', label: t.runs, icon: Activity },
    ],
    [
      { to: '/team', label: t.team, icon: Users, hidden: !can('admin') },
      { to: '/records', label: t.records, icon: ShieldCheck, hidden: !can('admin', EVERY_PROJECT) },
      { to: '/api', label: t.api, icon: Braces },
    ],
  ].map((group) => group.filter((item) => !item.hidden)),
)
</script>

<template>
  <nav :aria-label="t.navigation">
    <div class="brand row">
      <img src="/favicon.svg" alt="" width="26" height="26" />
      <span class="label">matchbook</span>
    </div>
    <ul v-for="(group, index) in groups" :key="index">
      <li v-for="item in group" :key="item.to">
        <RouterLink
          :to="item.to"
          class="item"
          :aria-current="section === item.to ? 'page' : 'false'"
          :title="item.label"
        >
          <component :is="item.icon" :size="17" aria-hidden="true" />
          <span class="label">{{ item.label }}</span>
        </RouterLink>
      </li>
    </ul>
    <a class="item manual" :href="manualPage()" target="_blank" :title="t.manual">
      <BookOpen :size="17" aria-hidden="true" />
      <span class="label">{{ t.manual }}</span>
    </a>
    <button class="item account" :aria-label="`${t.settings}, ${account?.name}`" @click="inSettings = true">
      <Settings :size="17" aria-hidden="true" />
      <span class="label truncate">{{ account?.name }}</span>
    </button>
    <SettingsDialog v-if="inSettings" @close="inSettings = false" />
  </nav>
</template>

<style scoped>
nav {
  display: flex;
  flex: none;
  flex-direction: column;
  gap: var(--space-4);
  width: 208px;
  padding: var(--space-4) 10px 10px;
  overflow-y: auto;
  border-right: 1px solid var(--border);
  background: var(--surface);
}

.brand {
  gap: 9px;
  padding: var(--space-1) 6px;
  font-size: 1.0625rem;
  font-weight: 660;
  letter-spacing: -0.02em;
}

.item {
  display: flex;
  align-items: center;
  gap: 10px;
  height: 36px;
  padding: 0 10px;
  border: 0;
  border-radius: var(--radius);
  background: none;
  color: var(--muted);
  font-weight: 520;
  text-decoration: none;
  cursor: pointer;
}

.item:hover {
  color: var(--text);
}

.item[aria-current='page'] {
  background: var(--accent-soft);
  color: var(--accent);
}

.manual {
  flex: none;
  margin-block: auto calc(-1 * var(--space-4));
}

.account {
  flex: none;
}

@media (width < 1000px) {
  nav {
    width: 58px;
  }

  .label {
    display: none;
  }
}
</style>
