/** Where a table is, and how its storage is found. */
@NullMarked
package io.lake.table.spi.location;

import org.jspecify.annotations.NullMarked;
