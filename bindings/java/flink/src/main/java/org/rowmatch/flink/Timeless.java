package org.rowmatch.flink;

import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/**
 * Passes elements on, in a stream that is always idle. An operator's event time is that of its
 * slowest active input, so a quiet stream of rules would otherwise stop every window after it.
 */
final class Timeless<T> extends AbstractStreamOperator<T> implements OneInputStreamOperator<T, T> {
  private static final long serialVersionUID = 1L;

  @Override
  public void open() throws Exception {
    super.open();
    output.emitWatermarkStatus(WatermarkStatus.IDLE);
  }

  @Override
  public void processElement(StreamRecord<T> element) {
    output.collect(element);
  }

  @Override
  public void processWatermark(Watermark mark) {
    // Even the last one is dropped. It would close all windows whenever the events paused.
  }

  @Override
  public void processWatermarkStatus(WatermarkStatus status) {
    // It stays idle.
  }
}
