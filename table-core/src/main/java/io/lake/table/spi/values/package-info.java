/** Typed values, and the record files of other writers. */
@NullMarked
package io.lake.table.spi.values;

import org.jspecify.annotations.NullMarked;
