/** PostgreSQL, through logical replication. */
@NullMarked
package io.lake.replicate.postgres;

import org.jspecify.annotations.NullMarked;
