/** The page of {@code lake ui}. Its HTML, script and style are among the resources. */
@NullMarked
package io.lake.cli.ui;

import org.jspecify.annotations.NullMarked;
