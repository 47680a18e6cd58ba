/** What a read asks for. */
@NullMarked
package io.lake.table.spi.scan;

import org.jspecify.annotations.NullMarked;
