//! Tests against real servers. `make test-services` starts them and runs this.
