/** The view of a table that syncs publish, and the threads that run them. */
@NullMarked
package io.lake.table.internal.view;

import org.jspecify.annotations.NullMarked;
