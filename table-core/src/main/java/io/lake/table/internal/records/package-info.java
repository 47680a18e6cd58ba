/** Stored rows and deletes in batches, whichever kind of file holds them. */
@NullMarked
package io.lake.table.internal.records;

import org.jspecify.annotations.NullMarked;
