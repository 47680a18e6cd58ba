/** A table's rows by key, kept on local disk for look-ups. */
@NullMarked
package io.lake.table.internal.lookup;

import org.jspecify.annotations.NullMarked;
