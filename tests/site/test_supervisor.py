from diavlo_site.supervisor import embedded_worker, worker_lock


def test_an_inner_wait_shares_the_outer_ones_worker_and_leaves_it_running(settings):
    settings.EMBEDDED = True

    with worker_lock(), embedded_worker() as outer:  # With the lock held, no process is started.
        with embedded_worker() as inner:
            assert inner is outer
        assert outer.is_alive()

    assert not outer.is_alive()
