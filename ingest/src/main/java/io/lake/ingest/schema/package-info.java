/** Column types: declared, inferred from values, and applied to values without loss. */
@NullMarked
package io.lake.ingest.schema;

import org.jspecify.annotations.NullMarked;
