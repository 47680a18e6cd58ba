/** A job's life at a table: recovery, commits and table services. */
@NullMarked
package io.lake.table.internal.session;

import org.jspecify.annotations.NullMarked;
