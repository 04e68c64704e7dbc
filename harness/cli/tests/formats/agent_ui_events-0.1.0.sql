CREATE TABLE IF NOT EXISTS agent_ui_events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id uuid NOT NULL,
    step_index integer NOT NULL,
    surface text NOT NULL,
    action text NOT NULL,
    status text NOT NULL,
    artifact_path text,
    log_excerpt text,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (run_id, step_index));

INSERT INTO agent_ui_events (run_id, surface, step_index, action, status, artifact_path, log_excerpt, created_at) VALUES
    ('7d3f0c1e-52b4-4a0e-9c57-3a1d1f6b8e20', 'web', 0, 'ensure visible role=heading', 'fail',
        'runs/20261225-092320161-0cb97d99/signs_in/web/trees/3f5b4e45b9d3aadc0f27.json', 'CHECK_FAILED: no match',
        now() - interval '1 day 0.5 seconds'),
    ('7d3f0c1e-52b4-4a0e-9c57-3a1d1f6b8e20', 'web', -1, 'verdict signs_in::web', 'fail',
        'runs/20261225-092320161-0cb97d99/signs_in/web/screenshot.png', 'CHECK_FAILED: no match',
        now() - interval '1 day');
