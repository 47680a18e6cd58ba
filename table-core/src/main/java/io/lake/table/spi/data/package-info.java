/** Rows and values in Avro's binary encoding, which is how they pass between modules. */
@NullMarked
package io.lake.table.spi.data;

import org.jspecify.annotations.NullMarked;
