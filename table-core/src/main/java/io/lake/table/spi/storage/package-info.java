/** The storage role: files under one directory, with the guarantees that commits need. */
@NullMarked
package io.lake.table.spi.storage;

import org.jspecify.annotations.NullMarked;
