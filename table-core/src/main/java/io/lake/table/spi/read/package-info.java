/** The read role: plans a snapshot as splits, follows commits and looks up keys. */
@NullMarked
package io.lake.table.spi.read;

import org.jspecify.annotations.NullMarked;
