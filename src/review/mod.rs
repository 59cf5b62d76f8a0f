//! Queues of pairs, decisions and statistics.
